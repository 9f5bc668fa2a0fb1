fn main() {
    // include_dir does not tell cargo about the files that it embeds.
    println!("cargo::rerun-if-changed=templates");
}
