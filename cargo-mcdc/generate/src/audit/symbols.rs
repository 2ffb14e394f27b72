//! Reads from the harness's executable where its writable statics are.

use anyhow::Result;
use mcdc_harness::protocol::ANCHOR;
use object::{BinaryFormat, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

pub struct Symbols {
    pub writable: Vec<Symbol>,
    /// The address of the harness's [`ANCHOR`].
    pub anchor: Option<u64>,
    /// Whether the harness can tell a use of one static from a use of its neighbours.
    pub are_apart: bool,
}

pub struct Symbol {
    pub name: String,
    pub address: u64,
    pub size: u64,
    /// Whether it can be watched at no cost to its neighbours.
    pub is_apart: bool,
}

impl Symbols {
    /// Microsoft's linker puts no symbols in an executable, so they come from its `link_map`.
    pub fn read(executable: &[u8], link_map: &str) -> Result<Self> {
        let file = object::File::parse(executable)?;
        let (is_pe, is_apple) =
            (file.format() == BinaryFormat::Pe, file.format() == BinaryFormat::MachO);
        let mut all = Vec::from_iter(link_map.lines().filter_map(in_link_map));
        for symbol in file.symbols().filter(|it| it.kind() == SymbolKind::Data) {
            // Apple's symbols begin with one more underscore.
            let name = symbol.name()?.get(usize::from(is_apple)..).unwrap_or_default();
            all.push((symbol.address(), name, symbol.size()));
        }
        let mut starts = Vec::from_iter(all.iter().map(|it| it.0));
        starts.sort_unstable();
        let mut writable = Vec::new();
        for section in file.sections() {
            let (place, end) = (section.name()?, section.address() + section.size());
            // The loader writes to the first two, and then nothing can. The others are not shared.
            let is_left_out =
                place.contains("rel.ro") || ["__const", ".tls", ".mcdc"].contains(&place);
            if !matches!(section.kind(), SectionKind::Data | SectionKind::UninitializedData)
                || is_left_out
            {
                continue;
            }
            let is_inside = |it: &&(u64, &str, u64)| (section.address()..end).contains(&it.0);
            for &(address, name, size) in all.iter().filter(is_inside) {
                // Only ELF gives sizes. Elsewhere a static is taken to reach to the next.
                let next = starts.get(starts.partition_point(|&it| it <= address));
                let room = next.map_or(end, |&next| next.min(end)) - address;
                let size = if is_pe || is_apple { room } else { size };
                let is_apart = is_pe || place.starts_with(".mcdc_");
                writable.push(Symbol { name: name.into(), address, size, is_apart });
            }
        }
        let anchor = all.iter().find(|it| it.1 == ANCHOR).map(|it| it.0);
        Ok(Self {
            writable,
            anchor,
            are_apart: is_pe || file.section_by_name(".mcdc_bss").is_some(),
        })
    }
}

/// The address, the name and the unknown size of a symbol.
fn in_link_map(line: &str) -> Option<(u64, &str, u64)> {
    let mut words = line.split_whitespace();
    let (place, name, address) = (words.next()?, words.next()?, words.next()?);
    let is_symbol = place.get(4..5) == Some(":") && address.len() >= 8;
    Some((u64::from_str_radix(address, 16).ok().filter(|_| is_symbol)?, name, 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_symbols_of_a_link_map_are_read() {
        let map = " Preferred load address is 0000000140000000\r\n\
                   \x20Start         Length     Name                   Class\r\n\
                   \x200003:00000000 00000120H .data                   DATA\r\n\
                   \x200003:00000010       _ZN1a5COUNTE  0000000140003010     a.o\r\n\
                   \x20entry point at        0001:00000040\r\n";
        let symbols = Vec::from_iter(map.lines().filter_map(in_link_map));
        assert_eq!(symbols, [(0x1_4000_3010, "_ZN1a5COUNTE", 0)]);
    }
}
