//! Logs each JDBC statement that takes 100 ms or more, with any driver.
#![forbid(unsafe_code)]
use jvmti_agent::prelude::*;

#[jvmti_event(methods = "java.sql.Statement+.execute*(String, ..)", min = "100ms", outermost)]
fn plain(event: &MethodExited, sql: Option<String>) {
    println!("slow query, {} ms: {}", event.elapsed().as_millis(), sql.unwrap_or_default().escape_debug());
}

/// JDBC cannot ask a prepared statement for its text. H2, like most drivers, has it in `toString`.
#[jvmti_event(methods = "java.sql.PreparedStatement+.execute*()", min = "100ms", outermost)]
fn prepared(event: &MethodExited) -> Result<()> {
    let sql: String = event.jvmti().value(event.this()?)?.call("toString", ())?.get()?;
    println!("slow query, {} ms: {}", event.elapsed().as_millis(), sql.escape_debug());
    Ok(())
}

export_agent!(plain, prepared);
