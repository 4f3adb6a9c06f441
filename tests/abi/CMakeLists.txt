polyfat_add_script_test(abi abi.sh LABELS plain)
