<frameset>
  <predicate lemma="dress">
    <roleset id="dress.50" name="put dressing on food">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="salad or other food"/>
        <role n="2" f="MNR" descr="the dressing"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
