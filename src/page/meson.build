page = declare_dependency()
