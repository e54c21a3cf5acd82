remarks = declare_dependency()
