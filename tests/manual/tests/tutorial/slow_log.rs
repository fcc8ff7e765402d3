//! Logs slow JDBC statements to a file: `file=PATH[,min=DURATION]`.
#![forbid(unsafe_code)]
use std::fs::File;
use std::io::Write;
use std::sync::Mutex;
use std::time::Duration;

use jvmti_agent::prelude::*;

struct SlowLog {
    file: Mutex<Option<File>>,
}

impl Agent for SlowLog {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let path: String = vm.options().required("file")?;
        let min = vm.options().duration("min")?.unwrap_or(Duration::from_millis(100));
        vm.options().finish()?;

        let statements = Methods::matching("java.sql.Statement+.execute*(String, ..)")?;
        vm.select_methods(statements.min_duration(min).outermost())?;

        let file = File::options().create(true).append(true).open(&path).context(&path)?;
        Ok(Self { file: Mutex::new(Some(file)) })
    }
}

#[jvmti_listener]
impl SlowLog {
    #[jvmti_event]
    fn returned(&self, event: &MethodExited, sql: Option<String>) -> Result<()> {
        self.log("ok", event.elapsed(), sql)
    }

    #[jvmti_event]
    fn threw(&self, event: &MethodUnwound, sql: Option<String>) -> Result<()> {
        self.log("failed", event.elapsed(), sql)
    }

    #[jvmti_event]
    fn close(&self, _: &Detach) -> Result<()> {
        *self.file.lock()? = None;
        Ok(())
    }

    fn log(&self, outcome: &str, elapsed: Duration, sql: Option<String>) -> Result<()> {
        let line = format!("{} ms {outcome} {:?}\n", elapsed.as_millis(), sql.unwrap_or_default());
        if let Some(file) = self.file.lock()?.as_mut() {
            file.write_all(line.as_bytes())?;
        }
        Ok(())
    }
}

export_agent!(SlowLog);

#[cfg(test)]
mod tests {
    use super::*;
    use jvmti_agent::testing::TestVm;

    #[test]
    fn logs_only_the_slow_statements() -> Result<()> {
        let log = tempfile::NamedTempFile::new()?;
        let vm = TestVm::new();
        vm.attach::<SlowLog>(&format!("file='{}',min=50ms", log.path().display()))?;

        let class = vm.class("com.acme.DriverStatement");
        vm.set_supertypes(class, &[vm.class("java.sql.Statement")]);
        let execute = vm.method(class, "execute", "(Ljava/lang/String;)Z");
        let statement = vm.object(class);

        for (sql, millis) in [("SELECT 1", 2), ("SELECT * FROM orders", 80)] {
            let sql = vm.string(sql);
            let call = vm.call(vm.main_thread(), execute, Some(statement), &[JValue::Object(&sql)]);
            call.exit(JValue::Bool(true), Duration::from_millis(millis));
        }

        assert_eq!(std::fs::read_to_string(log.path())?, "80 ms ok \"SELECT * FROM orders\"\n");
        Ok(())
    }
}
