<frameset>
  <predicate lemma="dredge">
    <roleset id="dredge.50" name="coat with flour or sugar">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="food that is coated"/>
        <role n="2" f="MNR" descr="the coating"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
