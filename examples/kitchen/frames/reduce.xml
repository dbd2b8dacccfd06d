<frameset>
  <predicate lemma="reduce">
    <roleset id="reduce.50" name="thicken a liquid by boiling">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="liquid that thickens"/>
        <role n="2" f="EXT" descr="amount boiled away"/>
        <role n="4" f="GOL" descr="what it becomes"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
