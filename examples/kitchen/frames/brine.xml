<frameset>
  <predicate lemma="brine">
    <roleset id="brine.01" name="soak in salt water">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="food that is soaked"/>
        <role n="2" f="MNR" descr="the liquid"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
