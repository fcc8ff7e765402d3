//! `jvmti ps`. It only reads files, so no JVM notices it.

use anyhow::Result;
use cargo_jvmti::attach::Jvm;
use cargo_jvmti::console::{escape, print};

use super::tools;

const HEADINGS: [&str; 5] = ["PID", "USER", "VERSION", "MAIN CLASS", "TOOLS"];

pub(super) fn list(jvms: &[Jvm]) -> Result<()> {
    let rows: Vec<_> = [HEADINGS.map(String::from)].into_iter().chain(jvms.iter().map(row)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let [a, b, c, d] = [0, 1, 2, 3].map(width);
    let line = |[pid, user, version, main, tools]: &[String; 5]| {
        format!("{pid:>a$}  {user:b$}  {version:c$}  {main:d$}  {tools}\n")
    };
    print(&rows.iter().map(line).collect::<String>())
}

fn row(jvm: &Jvm) -> [String; 5] {
    let tools =
        tools::names(jvm).map(|tools| if tools.is_empty() { "-".to_owned() } else { tools.join(",") });
    [Some(jvm.pid().to_string()), Some(jvm.user_name()), jvm.version(), jvm.main_class(), tools]
        .map(|cell| escape(cell.as_deref().unwrap_or("?")))
}
