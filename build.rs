fn main() {
    // include_dir does not tell cargo about the files that it embeds.
    println!("cargo::rerun-if-changed=templates");

    // Windows gives the main thread 1 MiB of stack, where the limits on depth count on Linux's 8.
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|env| env == "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
}
