"""Building and running exported headers, on this machine and on emulated microcontrollers."""
