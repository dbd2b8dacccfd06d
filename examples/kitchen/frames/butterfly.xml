<frameset>
  <predicate lemma="butterfly">
    <roleset id="butterfly.01" name="slit and open out flat">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="food that is opened out"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
