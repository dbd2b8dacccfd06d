<frameset>
  <predicate lemma="render">
    <roleset id="render.50" name="melt fat out of meat">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="fat, or fatty meat"/>
        <role n="2" f="DIR" descr="meat that the fat comes from"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
