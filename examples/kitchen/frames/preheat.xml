<frameset>
  <predicate lemma="preheat">
    <roleset id="preheat.01" name="heat before use">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="oven or pan"/>
        <role n="2" f="GOL" descr="temperature reached"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
