//! Collects functions, type definitions and statics from the debug information of test binaries.

use super::dwarf::{DwarfEntry, DwarfTree, SectionData};
use super::llvm_ir::Metadata;
use super::{CompiledFunction, Field, Ty, TypeDefinition, Variant};
use anyhow::{Context, Result};
use gimli::{EndianSlice, RunTimeEndian, constants as dw};
use object::{Object, ObjectSection};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

#[derive(Clone, Default)]
pub struct DebugInfo {
    pub instances: BTreeSet<CompiledFunction>,
    /// The constructors of other crates' types, as far as they were linked.
    pub constructors: BTreeSet<CompiledFunction>,
    /// The types that `mcdc_harness::signature` recorded, by the query's number and the part's
    /// name.
    pub noted: BTreeMap<(usize, String), Ty>,
    definitions: BTreeMap<Ty, TypeDefinition>,
    /// The types of the statics of unpublished crates, by their symbols.
    statics: BTreeMap<String, Ty>,
}

impl DebugInfo {
    /// Adds what an executable or a file of LLVM's IR says about the crate `name`. Of the published
    /// crates in an executable, only the `wanted` are read.
    pub fn read(&mut self, file: &Path, name: &str, wanted: &BTreeSet<String>) -> Result<()> {
        let read = match file.extension().is_some_and(|it| it == "ll") {
            true => File::open(file)
                .map_err(Into::into)
                .and_then(|it| self.read_ir(BufReader::new(it), name)),
            false => {
                fs::read(file).map_err(Into::into).and_then(|it| self.read_bytes(&it, name, wanted))
            }
        };
        read.with_context(|| format!("cannot read the debug information of {}", file.display()))
    }

    fn read_ir(&mut self, ir: impl BufRead, name: &str) -> Result<()> {
        let metadata = Metadata::read(ir)?;
        let tree = &metadata.tree();
        self.add(tree, name);
        self.add_statics(tree);
        Ok(())
    }

    fn read_bytes(&mut self, bytes: &[u8], name: &str, wanted: &BTreeSet<String>) -> Result<()> {
        let file = object::File::parse(bytes)?;
        let endian =
            if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        let dwarf = gimli::Dwarf::load(|id| -> Result<SectionData<'_>> {
            let data = file.section_by_name(id.name()).map(|section| section.data()).transpose()?;
            Ok(EndianSlice::new(data.unwrap_or_default(), endian))
        })?;
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            let unit = dwarf.unit(header)?;
            let [directory, file] = [unit.comp_dir, unit.name].map(|text| {
                text.map(|it| it.to_string_lossy().replace('-', "_").replace('\\', "/"))
                    .unwrap_or_default()
            });
            let is_published =
                ["/registry/src/", "/git/checkouts/"].iter().any(|it| file.contains(it));
            let is_wanted = || wanted.iter().any(|name| file.contains(&format!("/{name}_")));
            // The standard library's units give `/rustc/` as their directory.
            if !directory.starts_with("/rustc/") && (!is_published || is_wanted()) {
                let tree = &DwarfTree::read(unit.unit_ref(&dwarf))?;
                self.add(tree, name);
                if !is_published {
                    self.add_statics(tree);
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, tree: &DwarfTree<'_>, name: &str) {
        for entry in tree.entries.iter().filter(|entry| entry.tag == dw::DW_TAG_subprogram) {
            let declaration = tree.at(entry.specification).unwrap_or(entry);
            let krate =
                tree.ancestors(declaration).last().and_then(|top| top.name).unwrap_or("std");
            if entry.is_declaration || matches!(krate, "core" | "alloc" | "std") {
                continue;
            }
            match tree.instance(entry, declaration) {
                Some(instance) if krate == "mcdc_harness" => {
                    self.note(&instance);
                    let types = tree.children(entry, dw::DW_TAG_template_type_parameter);
                    types.filter_map(|it| tree.at(it.ty)).for_each(|ty| self.define(tree, ty, 0));
                    continue;
                }
                Some(instance) if krate == name => self.instances.insert(instance),
                Some(instance) if instance.constructs().is_some() => {
                    self.constructors.insert(instance)
                }
                _ => continue,
            };
            let types = tree.children(entry, dw::DW_TAG_formal_parameter).chain([declaration]);
            types.filter_map(|typed| tree.at(typed.ty)).for_each(|ty| self.define(tree, ty, 0));
        }
    }

    fn add_statics(&mut self, tree: &DwarfTree<'_>) {
        for entry in tree.entries.iter().filter(|entry| entry.tag == dw::DW_TAG_variable) {
            // One with `no_mangle` has only its name.
            let symbol = entry.symbol.or(entry.name.filter(|_| entry.is_external));
            if let Some((symbol, ty)) = symbol.zip(tree.at(entry.ty)) {
                self.statics.insert(symbol.into(), tree.ty(Some(ty)));
                self.define(tree, ty, 0);
            }
        }
    }

    /// The symbol and the type of each static of an unpublished crate.
    pub fn statics(&self) -> impl Iterator<Item = (&String, &Ty)> {
        self.statics.iter()
    }

    /// The optimiser may have appended a suffix to `symbol`, after a dot.
    pub fn type_of_static(&self, symbol: &str) -> Option<&Ty> {
        let mut ends = symbol.match_indices('.').map(|(at, _)| at).chain([symbol.len()]);
        ends.find_map(|end| self.statics.get(&symbol[..end]))
    }

    fn note(&mut self, instance: &CompiledFunction) {
        if let [Some(Ty::Array(_, number)), Some(part), Some(ty)] =
            ["Number", "Part", "T"].map(|name| instance.generics.get(name))
        {
            self.noted.insert((*number, part.short_name().into()), ty.clone());
        }
    }

    /// Lets tests write and read every field of the types that are chosen.
    pub fn open(&mut self, is_chosen: impl Fn(&Ty) -> bool) {
        let chosen = self.definitions.iter_mut().filter(|(ty, _)| is_chosen(ty));
        let variants = chosen.flat_map(|(_, definition)| &mut definition.0);
        variants.flat_map(|variant| &mut variant.fields).for_each(|field| field.public = true);
    }

    /// Whether `ty` holds a chosen type, however deep within.
    pub fn holds(&self, ty: &Ty, is_chosen: &dyn Fn(&Ty) -> bool) -> bool {
        self.holds_outside(ty, is_chosen, &|_| false)
    }

    /// As [`Self::holds`], but does not look at the fields of a type that `is_skipped`.
    pub fn holds_outside(
        &self,
        ty: &Ty,
        is_chosen: &dyn Fn(&Ty) -> bool,
        is_skipped: &dyn Fn(&Ty) -> bool,
    ) -> bool {
        let (mut waiting, mut met) = (ty.walk(), BTreeSet::new());
        while let Some(next) = waiting.pop() {
            if is_chosen(next) {
                return true;
            }
            let definition =
                self.definitions.get(next).filter(|_| !is_skipped(next) && met.insert(next));
            waiting.extend(
                definition.into_iter().flat_map(|it| it.fields()).flat_map(|it| it.ty.walk()),
            );
        }
        false
    }

    /// Learns the type `entry` and those that it mentions.
    fn define(&mut self, tree: &DwarfTree<'_>, entry: &DwarfEntry<'_>, depth: usize) {
        const MAX_DEPTH: usize = 24;
        let ty = tree.ty(Some(entry));
        if self.definitions.contains_key(&ty) || depth > MAX_DEPTH {
            return;
        }
        let variants = tree.variants(entry);
        let mut mentioned: Vec<_> =
            tree.children(entry, dw::DW_TAG_template_type_parameter).collect();
        mentioned.push(entry);
        let is_struct = matches!(&variants[..], [(None, _)]);
        if ty.path().is_empty() || !(ty.is_standard() && is_struct) {
            mentioned.extend(variants.iter().flat_map(|(_, members)| members));
            if !ty.path().is_empty() && !variants.is_empty() {
                let variants = variants.iter().map(|(name, members)| tree.variant(*name, members));
                self.definitions.insert(ty, TypeDefinition(variants.collect()));
            }
        }
        for next in mentioned.into_iter().filter_map(|entry| tree.at(entry.ty)) {
            self.define(tree, next, depth + 1);
        }
    }

    pub fn definition(&self, ty: &Ty) -> Option<TypeDefinition> {
        let variant = |name: &str, held: Option<&Ty>| Variant {
            name: Some(name.into()),
            fields: Vec::from_iter(held.map(|ty| Field {
                name: None,
                ty: ty.clone(),
                public: true,
            })),
        };
        // These two are needed at types that nothing has instantiated yet.
        match (ty.path(), ty.parts()) {
            (Ty::OPTION, [some]) => {
                Some(TypeDefinition(vec![variant("None", None), variant("Some", Some(some))]))
            }
            (Ty::RESULT, [ok, err]) => {
                Some(TypeDefinition(vec![variant("Ok", Some(ok)), variant("Err", Some(err))]))
            }
            ("std::convert::Infallible", _) => None,
            _ => self.definitions.get(ty).cloned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As rustc writes it for MSVC, without the fields that are not read.
    const IR: &str = r#"
!1 = !DINamespace(name: "k", scope: null)
!2 = !DIDerivedType(tag: DW_TAG_typedef, name: "usize", baseType: !3)
!3 = !DIBasicType(name: "size_t", size: 64)
!4 = !DICompositeType(tag: DW_TAG_structure_type, name: "Ring<usize,2>", scope: !1, elements: !5)
!5 = !{!6, !7}
!6 = !DIDerivedType(tag: DW_TAG_member, name: "\C3\A9tat", scope: !4, baseType: !11, flags: DIFlagPublic)
!7 = !DIDerivedType(tag: DW_TAG_member, name: "items", scope: !4, baseType: !8, flags: DIFlagPrivate)
!8 = !DICompositeType(tag: DW_TAG_array_type, baseType: !2, elements: !9)
!9 = !{!10}
!10 = !DISubrange(count: 2, lowerBound: 0)
!11 = !DICompositeType(tag: DW_TAG_union_type, name: "enum2$<k::State>", elements: !12)
!12 = !{!13, !19}
!13 = !DIDerivedType(tag: DW_TAG_member, name: "variant0", scope: !11, baseType: !14)
!14 = !DICompositeType(tag: DW_TAG_structure_type, name: "Variant0", scope: !11, elements: !15)
!15 = !{!16}
!16 = !DIDerivedType(tag: DW_TAG_member, name: "value", scope: !14, baseType: !17)
!17 = !DICompositeType(tag: DW_TAG_structure_type, name: "Full", scope: !11, elements: !18)
!18 = !{!20}
!19 = !DIDerivedType(tag: DW_TAG_member, name: "tag", scope: !11, baseType: !2)
!20 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !17, baseType: !2)
!21 = distinct !DISubprogram(name: "at<usize,2>", scope: !4, type: !22, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, templateParams: !24)
!22 = !DISubroutineType(types: !23)
!23 = !{!2, !26, !2}
!24 = !{!25}
!25 = !DITemplateTypeParameter(name: "T", type: !2)
!26 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "ref_mut$<k::Ring<usize,2> >", baseType: !4)
!27 = !DILocalVariable(arg: 2, scope: !21, type: !2)
!28 = !DILocalVariable(name: "self", arg: 1, scope: !21, type: !26)
!29 = distinct !DIGlobalVariable(name: "N", linkageName: "_ZN1k1NE", scope: !1, type: !2, isLocal: true)
"#;

    #[test]
    fn llvm_ir_gives_functions_types_and_statics() {
        let mut read = DebugInfo::default();
        read.read_ir(IR.as_bytes(), "k").unwrap();
        let (ring, usize) = (Ty::parse("k::Ring<usize, 2>"), Ty::plain("usize"));
        let expected = CompiledFunction {
            name: "at".into(),
            owner: Some(ring.clone()),
            in_trait_impl: false,
            generics: [("T".into(), usize.clone())].into(),
            parameters: vec![(Some("self".into()), ring.clone().mutable()), (None, usize.clone())],
            result: usize.clone(),
        };
        assert_eq!(read.instances, [expected].into());
        assert_eq!(read.type_of_static("_ZN1k1NE"), Some(&usize));
        let field = |it: &Field| (it.name.clone(), it.ty.to_string(), it.public);
        assert_eq!(
            Vec::from_iter(read.definitions[&ring].fields().map(field)),
            [
                (Some("état".into()), "State".into(), true),
                (Some("items".into()), "[usize; 2]".into(), false)
            ]
        );
        let state = &read.definitions[&Ty::plain("k::State")];
        assert_eq!(Vec::from_iter(state.0.iter().map(|it| it.name.as_deref())), [Some("Full")]);
        assert_eq!(Vec::from_iter(state.fields().map(field)), [(None, "usize".into(), true)]);
    }
}
