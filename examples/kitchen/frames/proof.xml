<frameset>
  <predicate lemma="proof">
    <roleset id="proof.50" name="let dough rise">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="dough that rises"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
