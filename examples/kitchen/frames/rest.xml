<frameset>
  <predicate lemma="rest">
    <roleset id="rest.50" name="leave food to settle">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="food that settles"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
