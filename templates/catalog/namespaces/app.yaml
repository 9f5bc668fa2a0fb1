description: The shared namespaces, with their Pod Security levels
minIncubateChart: 1
# Before the apps that would otherwise create them without labels.
wave: -10
