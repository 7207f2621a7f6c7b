<?xml version="1.0"?>
<benchmark tool="rotor.benchexec" walltimelimit="60 s">
  <rundefinition name="portfolio"/>
  <rundefinition name="bounded">
    <option name="--bound">5</option>
  </rundefinition>
  <tasks name="examples">
    <include>arbiter.btor2</include>
    <include>counter.btor2</include>
  </tasks>
  <columns>
    <column title="backend">backend</column>
  </columns>
</benchmark>
