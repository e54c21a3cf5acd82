export = declare_dependency(dependencies: [output, trace])
