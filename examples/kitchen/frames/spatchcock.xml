<frameset>
  <predicate lemma="spatchcock">
    <roleset id="spatchcock.01" name="split a bird and press it flat">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="bird that is flattened"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
