//! Small machines in Rodin's XML.

/// A machine with the one variable `x`.
pub fn machine(invariant: &str, events: &str) -> String {
    let text = format!(
        r#"<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<@machineFile @configuration="@fwd" version="5">
  <@variable name="x" @identifier="x" @comment="café"/>
  <@invariant name="i" @label="i" @predicate="{invariant}"/>
{events}</@machineFile>
"#
    );
    text.replace('@', "org.eventb.core.")
}

/// An event with one action, and a guard unless that is empty.
pub fn event(label: &str, guard: &str, action: &str) -> String {
    let guard = if guard.is_empty() { "" } else { &format!(r#"<@guard name="g" @label="g" @predicate="{guard}"/>"#) };
    format!(
        r#"  <@event name="e{}" @convergence="0" @extended="false" @label="{label}">{guard}
    <@action name="a" @assignment="{action}" @label="a"/>
  </@event>
"#,
        label.len()
    )
}
