add_library(reconcl_io INTERFACE)
add_library(reconcl::io ALIAS reconcl_io)
