<frameset>
  <predicate lemma="temper">
    <roleset id="temper.50" name="warm an ingredient little by little">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="ingredient that is warmed"/>
        <role n="2" f="MNR" descr="hot liquid that is added"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
