<frameset>
  <predicate lemma="bloom">
    <roleset id="bloom.50" name="soak or fry an ingredient to release it">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="spice, yeast or gelatin"/>
        <role n="2" f="MNR" descr="liquid or fat"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
