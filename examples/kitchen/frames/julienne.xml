<frameset>
  <predicate lemma="julienne">
    <roleset id="julienne.01" name="cut into thin strips">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="food that is cut"/>
        <role n="2" f="PRD" descr="the strips"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
