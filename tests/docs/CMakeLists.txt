polyfat_add_script_test(docs docs.sh LABELS plain)
