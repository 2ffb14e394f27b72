//! Chooses a transport for each target of a run: the way in which its vectors reach us.

use crate::cargo::config::{Config, target_name};
use crate::cargo::{CargoArguments, Compiler};
use anyhow::{Result, bail};
use mcdc_run::{Transport, Transports};
use mcdc_source::cfg::Cfg;
use mcdc_system::exit::Exit;
use std::collections::BTreeMap;

/// The architectures where the runtime's Linux constants are right. MIPS and SPARC have others.
const WITH_A_TRACE_FILE: [&str; 8] =
    ["aarch64", "arm", "loongarch64", "powerpc64", "riscv64", "s390x", "x86", "x86_64"];
const WITH_SEMIHOSTING: [&str; 4] = ["aarch64", "arm", "riscv32", "riscv64"];

#[derive(Default)]
pub struct TargetTransports {
    /// Empty if cargo builds for the host alone. `None` leaves the choice to the wrapper.
    pub transports: BTreeMap<String, Option<Transport>>,
    /// The host, if we must pass it as `--target`. Only then does cargo build the tests apart from
    /// build scripts and macros, which can use no transport but the file.
    pub added: Option<String>,
}

impl TargetTransports {
    /// Fails if a target cannot have the chosen transport. A log needs one that sends lines.
    pub fn of(
        arguments: &CargoArguments,
        config: &Config,
        chosen: &Transports,
        is_for_logs: bool,
    ) -> Result<Self> {
        let compiler = Compiler::of(config);
        let host = compiler.version()?.host().to_owned();
        let named = arguments.targets(config);
        let is_by_lines = is_for_logs || chosen.of(&host).is_some_and(Transport::sends_lines);
        let added = (named.is_empty() && is_by_lines).then(|| host.clone());
        let mut transports = BTreeMap::new();
        for target in named.iter().chain(&added) {
            let target = if target == "host-tuple" { &host } else { target };
            let name = target_name(target);
            let choose = |cfg: Cfg| choose(name, &cfg, chosen.of(name), is_for_logs);
            let transport = compiler.cfg_of(target).map(choose).transpose()?;
            transports.insert(name.to_owned(), transport.or(chosen.of(name)));
        }
        Ok(Self { transports, added })
    }

    pub fn may_send_lines(&self) -> bool {
        self.transports.values().any(|transport| transport.is_none_or(Transport::sends_lines))
    }
}

pub fn usual_transport(cfg: &Cfg) -> Transport {
    let is_known_linux = cfg.has("target_os", &["linux"])
        && cfg.has("target_arch", &WITH_A_TRACE_FILE)
        && cfg.has("target_has_atomic", &["64"]);
    // A program must understand the path of the trace, which is spelled for this machine.
    let has_file = match cfg!(windows) {
        true => cfg.has("target_os", &["windows"]),
        false => is_known_linux || cfg.has("target_vendor", &["apple"]),
    };
    if has_file {
        Transport::File
    } else if cfg.has("target_os", &["none"]) {
        let has_it = cfg.has("target_arch", &WITH_SEMIHOSTING);
        if has_it { Transport::Semihosting } else { Transport::Function }
    } else {
        Transport::Console
    }
}

fn choose(
    name: &str,
    cfg: &Cfg,
    chosen: Option<Transport>,
    is_for_logs: bool,
) -> Result<Transport> {
    let usual = usual_transport(cfg);
    let by_lines = if usual.sends_lines() { usual } else { Transport::Console };
    let transport = chosen.unwrap_or(if is_for_logs { by_lines } else { usual });
    let lack = match transport {
        _ if is_for_logs && cfg.has("target_vendor", &["apple"]) => {
            bail!(
                Exit::BadInput
                    .because("an image for Apple's systems is signed, so it cannot be stamped")
            )
        }
        Transport::File if is_for_logs => "a log cannot hold a trace file".into(),
        Transport::File if usual != Transport::File => {
            format!("we have no trace file for `{name}`")
        }
        Transport::Semihosting if !cfg.has("target_arch", &WITH_SEMIHOSTING) => {
            format!("`{name}` has no semihosting")
        }
        Transport::Console if cfg.has("target_os", &["none"]) => {
            format!("`{name}` has no standard error")
        }
        _ => return Ok(transport),
    };
    bail!(Exit::BadInput.because(format!("{lack}\nhelp: use `--transport {by_lines}`")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn transport(target: &str, chosen: Option<Transport>) -> Result<Transport> {
        let cfg = Compiler::of(&Config::load(&[])).cfg_of(target).unwrap();
        choose(target, &cfg, chosen, false)
    }

    #[test]
    fn each_kind_of_target_has_its_transport() {
        let (on_windows, on_unix) = match cfg!(windows) {
            true => (Transport::File, Transport::Console),
            false => (Transport::Console, Transport::File),
        };
        for (target, expected) in [
            ("i686-unknown-linux-musl", on_unix),
            ("aarch64-apple-darwin", on_unix),
            ("x86_64-pc-windows-msvc", on_windows),
            ("mips64-unknown-linux-gnuabi64", Transport::Console),
            ("sparc64-unknown-linux-gnu", Transport::Console),
            ("armv5te-unknown-linux-gnueabi", Transport::Console),
            ("aarch64-unknown-nto-qnx710", Transport::Console),
            ("thumbv6m-none-eabi", Transport::Semihosting),
            ("riscv32imc-unknown-none-elf", Transport::Semihosting),
            ("msp430-none-elf", Transport::Function),
        ] {
            assert_eq!(transport(target, None).unwrap(), expected, "{target}");
        }
    }

    #[test]
    fn a_transport_that_cannot_work_is_refused_with_one_that_can() {
        for (target, chosen, help) in [
            ("sparc64-unknown-linux-gnu", Transport::File, "console"),
            ("thumbv6m-none-eabi", Transport::Console, "semihosting"),
            ("msp430-none-elf", Transport::Semihosting, "function"),
        ] {
            let error = transport(target, Some(chosen)).unwrap_err().to_string();
            assert!(error.ends_with(&format!("`--transport {help}`")), "{error}");
        }
    }
}
