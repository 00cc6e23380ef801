"""From a design to the Verilog that ships."""
