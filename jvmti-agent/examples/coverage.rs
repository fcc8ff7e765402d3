//! Writes line coverage in lcov's format when the JVM exits: `methods=com.acme.*,file=lcov.info`.
#![forbid(unsafe_code)]
use std::{collections::BTreeMap, sync::Mutex};

use jvmti_agent::{MethodName, prelude::*};

static LINES: Mutex<BTreeMap<String, BTreeMap<u32, u8>>> = Mutex::new(BTreeMap::new());

fn note(method: &MethodName, file: Option<&str>, line: u32, hits: u8) -> Result<()> {
    let folder = method.class().trim_end_matches(|c| c != '.').replace('.', "/");
    let path = folder + file.unwrap_or("unknown");
    *LINES.lock()?.entry(path).or_default().entry(line).or_default() |= hits;
    Ok(())
}

#[derive(Listener)]
struct Coverage;

impl Agent for Coverage {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let methods = Methods::matching(&vm.options().required::<String>("methods")?)?.once();
        let file: String = vm.options().required("file")?;
        let reached = |event: &LineReached| note(event.method(), event.source_file(), event.line(), 1);
        vm.jvmti().subscribe_methods(methods, reached)?.keep();
        vm.jvmti().subscribe(move |event: &VmDeath| write(event.jvmti(), &file))?.keep();
        Ok(Self)
    }
}

fn write(jvmti: &Jvmti, file: &str) -> Result<()> {
    jvmti.woven_lines()?.iter().try_for_each(|one| note(one.method(), one.source_file(), one.line(), 0))?;
    let record = |(path, lines): (&String, &BTreeMap<_, _>)| {
        let lines = String::from_iter(lines.iter().map(|(line, hits)| format!("DA:{line},{hits}\n")));
        format!("SF:{path}\n{lines}end_of_record\n")
    };
    std::fs::write(file, String::from_iter(LINES.lock()?.iter().map(record))).context(file)
}

export_agent!(Coverage);
