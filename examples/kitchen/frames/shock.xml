<frameset>
  <predicate lemma="shock">
    <roleset id="shock.50" name="plunge cooked vegetables into cold water">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="food that is cooled"/>
        <role n="2" f="LOC" descr="cold water"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
