<frameset>
  <predicate lemma="dock">
    <roleset id="dock.50" name="prick dough before baking">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="dough that is pricked"/>
        <role n="2" f="MNR" descr="the tool"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
