<frameset>
  <predicate lemma="fire">
    <roleset id="fire.50" name="start cooking an order">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="the order or dish"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
