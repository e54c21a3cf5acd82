trace = declare_dependency(dependencies: profile)
