machine = declare_dependency()
