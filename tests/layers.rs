//! No crate has a cycle among its modules, at any level of nesting.
//!
//! A name counts for the module that defines it, through any re-exports. A module may use its parent.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use syn::visit::Visit;
use syn::{Item, UseTree};

type Name = Vec<String>;

#[derive(Default)]
struct Module {
    imports: BTreeMap<String, Name>,
    mentions: Vec<Name>,
}

impl Module {
    fn import(&mut self, mut path: Name, tree: &UseTree) {
        let (ident, alias) = match tree {
            UseTree::Path(it) => {
                return self.import([path, vec![it.ident.to_string()]].concat(), &it.tree);
            }
            UseTree::Group(it) => {
                return it.items.iter().for_each(|it| self.import(path.clone(), it));
            }
            UseTree::Glob(_) => return self.mentions.push(path),
            UseTree::Name(it) => (&it.ident, &it.ident),
            UseTree::Rename(it) => (&it.ident, &it.rename),
        };
        path.push(ident.to_string());
        self.mentions.push(path.clone());
        self.imports.insert(alias.to_string(), path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(Vec::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let name = Name::from_iter(path.segments.iter().map(|it| it.ident.to_string()));
        self.mentions.extend(["crate", "super"].contains(&&name[0][..]).then_some(name));
        syn::visit::visit_path(self, path);
    }

    /// Those written inline are tests.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

/// Reads the module in `file`, whose children are in `folder`.
fn read(file: &Path, folder: &Path, name: Name, modules: &mut BTreeMap<Name, Module>) {
    let syntax = syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap();
    for item in &syntax.items {
        if let Item::Mod(child) = item
            && child.content.is_none()
            && child.ident != "tests"
        {
            let folder = folder.join(child.ident.to_string());
            let file = Some(folder.join("mod.rs")).filter(|it| it.exists());
            let name = [name.clone(), vec![child.ident.to_string()]].concat();
            read(&file.unwrap_or(folder.with_extension("rs")), &folder, name, modules);
        }
    }
    modules.entry(name).or_default().visit_file(&syntax);
}

/// The module that defines what `path` names in the module `from`.
fn owner(from: &Name, path: &[String], modules: &BTreeMap<Name, Module>) -> Name {
    let Some((first, rest)) = path.split_first() else { return from.clone() };
    let child = [&from[..], &path[..1]].concat();
    match (&first[..], modules[from].imports.get(first)) {
        ("crate", _) => owner(&Name::new(), rest, modules),
        ("self", _) => owner(from, rest, modules),
        ("super", _) => owner(&from[..from.len() - 1].to_vec(), rest, modules),
        _ if modules.contains_key(&child) => owner(&child, rest, modules),
        (_, Some(import)) if import[0] != *first => owner(from, &[import, rest].concat(), modules),
        _ => from.clone(),
    }
}

/// Each cycle among sibling modules, with the mentions that make it.
fn cycles(root: &Path) -> Vec<String> {
    let mut modules = BTreeMap::new();
    read(root, root.parent().unwrap(), Name::new(), &mut modules);
    let mut graph = DiGraphMap::<&[String], String>::new();
    for (from, module) in &modules {
        for mention in &module.mentions {
            let (to, _) = modules.get_key_value(&owner(from, mention, &modules)).unwrap();
            if let Some(fork) = from.iter().zip(to).position(|(a, b)| a != b) {
                let edge = format!("{} uses {}", from.join("::"), mention.join("::"));
                graph.add_edge(&from[..=fork], &to[..=fork], edge);
            }
        }
    }
    let describe = |members: Vec<&[String]>| {
        let edges =
            graph.all_edges().filter(|(a, b, _)| members.contains(a) && members.contains(b));
        format!("{}: {}", root.display(), Vec::from_iter(edges.map(|it| &it.2[..])).join("; "))
    };
    tarjan_scc(&graph).into_iter().filter(|members| members.len() > 1).map(describe).collect()
}

#[test]
fn no_modules_depend_on_each_other() {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let crates = fs::read_dir(top).unwrap().map(|entry| entry.unwrap().path());
    let crates = crates.chain([top.into(), top.join("frontend-riscv/binary")]);
    let roots = crates.flat_map(|it| {
        ["lib.rs", "main.rs", "bin/rotor/main.rs"].map(|root| it.join("src").join(root))
    });
    let roots: Vec<PathBuf> = roots.filter(|root| root.exists()).collect();
    assert!(roots.len() > 12, "{roots:?}");
    let cycles = Vec::from_iter(roots.iter().flat_map(|root| cycles(root)));
    assert!(cycles.is_empty(), "{}", cycles.join("\n"));
}

#[test]
fn a_cycle_through_a_re_export_is_found() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("lib", "mod a; mod b; pub use a::A;"),
        ("a", "use super::b::B;"),
        ("b", "fn f(_: crate::A) {}"),
    ];
    for (name, text) in files {
        fs::write(folder.path().join(name).with_extension("rs"), text).unwrap();
    }
    assert_eq!(cycles(&folder.path().join("lib.rs")).len(), 1);
}
