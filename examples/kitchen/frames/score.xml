<frameset>
  <predicate lemma="score">
    <roleset id="score.50" name="make shallow cuts in food">
      <roles>
        <role n="0" f="PAG" descr="cook"/>
        <role n="1" f="PPT" descr="food that is cut"/>
        <role n="2" f="MNR" descr="the blade"/>
      </roles>
    </roleset>
  </predicate>
</frameset>
