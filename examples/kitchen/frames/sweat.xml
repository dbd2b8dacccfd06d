<frameset>
  <predicate lemma="sweat">
    <roleset id="sweat.50" name="soften vegetables over low heat">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="vegetables that are softened"/>
        <role n="2" f="MNR" descr="the fat"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
