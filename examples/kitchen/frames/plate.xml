<frameset>
  <predicate lemma="plate">
    <roleset id="plate.50" name="arrange food on a plate">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="food that is arranged"/>
        <role n="2" f="COM" descr="food that goes with it"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
