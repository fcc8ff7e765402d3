//! Picks an agent of the current workspace, and builds it.

use std::env::{self, consts};
use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{CrateType, Message, Metadata, MetadataCommand, Package, Target};

const HINT: &str = "an agent needs `crate-type = [\"cdylib\"]` in Cargo.toml";

/// Which agent to build.
#[derive(Debug, clap::Args)]
pub(crate) struct Selection {
    /// The package whose library is the agent
    #[arg(short, long, value_name = "PKG", conflicts_with = "example")]
    package: Option<String>,
    /// The example that is the agent
    #[arg(long, value_name = "NAME")]
    example: Option<String>,
    /// Build with the release profile
    #[arg(short, long)]
    release: bool,
}

#[derive(Debug)]
pub(crate) struct Built {
    pub(crate) library: PathBuf,
    pub(crate) target_dir: PathBuf,
}

/// The cargo that started this program, or else the one on `PATH`.
pub(crate) fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

impl Selection {
    pub(crate) fn build(&self) -> Result<Built> {
        let metadata = MetadataCommand::new().no_deps().exec().context("cannot read the workspace")?;
        let (package, target) = self.pick(&metadata)?;

        let mut cargo = cargo();
        cargo.args(["build", "--message-format=json-render-diagnostics", "--package", &package.id.repr]);
        cargo.args(if target.is_example() { vec!["--example", &target.name] } else { vec!["--lib"] });
        cargo.args(self.release.then_some("--release"));
        // Standard input is the Java program's.
        cargo.stdin(Stdio::null()).stderr(Stdio::inherit());
        let output = cargo.output().context("cannot start cargo")?;
        ensure!(output.status.success(), "cargo could not build `{}`", target.name);

        let library = Message::parse_stream(BufReader::new(&output.stdout[..]))
            .filter_map(|message| match message {
                Ok(Message::CompilerArtifact(artifact)) => Some(artifact),
                _ => None,
            })
            .filter(|artifact| artifact.package_id == package.id)
            .filter(|artifact| artifact.target.name == target.name && artifact.target.kind == target.kind)
            .flat_map(|artifact| artifact.filenames)
            .find(|file| file.extension() == Some(consts::DLL_EXTENSION))
            .with_context(|| format!("cargo built no library of `{}` for this system", target.name))?;
        Ok(Built { library: library.into(), target_dir: metadata.target_directory.clone().into() })
    }

    fn pick<'a>(&self, metadata: &'a Metadata) -> Result<(&'a Package, &'a Target)> {
        let members = metadata.workspace_packages();
        let agents: Vec<_> = members
            .iter()
            .flat_map(|&package| package.targets.iter().map(move |target| (package, target)))
            .filter(|(_, target)| target.crate_types.contains(&CrateType::CDyLib))
            .collect();
        let is_default = |package: &Package| metadata.workspace_default_members.contains(&package.id);

        let mut picked = agents.clone();
        picked.retain(|(package, target)| match (&self.package, &self.example) {
            (_, Some(name)) => target.is_example() && target.name == *name,
            (Some(name), _) => !target.is_example() && package.name.as_str() == name,
            (None, None) => !target.is_example() && is_default(package),
        });
        if picked.iter().any(|(package, _)| is_default(package)) {
            picked.retain(|(package, _)| is_default(package));
        }
        let cause = match (&picked[..], &self.package, &self.example) {
            ([only], ..) => return Ok(*only),
            ([], _, Some(name)) => format!("no example `{name}` is a cdylib"),
            ([], Some(name), _) if members.iter().any(|package| package.name.as_str() == name) => {
                format!("the package `{name}` has no cdylib")
            }
            ([], Some(name), _) => format!("the workspace has no package `{name}`"),
            ([], None, None) => "there is no cdylib here".to_owned(),
            (_, _, Some(name)) => {
                let packages: Vec<_> = picked.iter().map(|(package, _)| package.name.as_str()).collect();
                bail!(
                    "several packages have an example `{name}`; go to the folder of one: {}",
                    packages.join(", ")
                )
            }
            _ => bail!("there are several cdylibs; pick one:{}", choices(&picked)),
        };
        ensure!(!agents.is_empty(), "{cause}; {HINT}");
        bail!("{cause}; {HINT}. These have it:{}", choices(&agents))
    }
}

fn choices(agents: &[(&Package, &Target)]) -> String {
    let choice = |(package, target): &(&Package, &Target)| match target.is_example() {
        true => format!("\n  --example {}", target.name),
        false => format!("\n  -p {}", package.name),
    };
    agents.iter().map(choice).collect()
}
