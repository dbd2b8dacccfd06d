<frameset>
  <predicate lemma="confit">
    <roleset id="confit.01" name="cook slowly in fat">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="food that is cooked"/>
        <role n="2" f="MNR" descr="the fat"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
