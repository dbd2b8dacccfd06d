<frameset>
  <predicate lemma="whisk">
    <roleset id="whisk.50" name="beat or mix with a whisk">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="ingredient that is beaten"/>
        <role n="2" f="GOL" descr="what it is mixed into"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
