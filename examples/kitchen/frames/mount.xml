<frameset>
  <predicate lemma="mount">
    <roleset id="mount.50" name="enrich a sauce with fat at the end">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="the sauce"/>
        <role n="2" f="MNR" descr="fat that is added"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
