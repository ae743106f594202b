optional_final_stop: true
