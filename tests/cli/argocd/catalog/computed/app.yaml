description: Jsonnet with a library and both kinds of argument
