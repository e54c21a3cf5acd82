# The probe is loaded into the program.
