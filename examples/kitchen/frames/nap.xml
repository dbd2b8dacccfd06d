<frameset>
  <predicate lemma="nap">
    <roleset id="nap.50" name="coat with sauce">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="thing that is coated"/>
        <role n="2" f="MNR" descr="the sauce"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
