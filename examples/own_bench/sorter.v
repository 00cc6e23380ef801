// A top level of your own: other names, an active-high reset, and a control port that is tied off.
module sorter (
  input  wire clk, rst,
  input  wire [7:0] pixels_tdata,
  input  wire pixels_tuser, pixels_tlast, pixels_tvalid,
  output wire pixels_tready,
  output wire [7:0] labels_tdata,
  output wire labels_tuser, labels_tlast, labels_tvalid,
  input  wire labels_tready
);
  latticeseg_core core (
    .aclk(clk), .aresetn(!rst),
    .s_axis_video_tdata(pixels_tdata), .s_axis_video_tuser(pixels_tuser), .s_axis_video_tlast(pixels_tlast),
    .s_axis_video_tvalid(pixels_tvalid), .s_axis_video_tready(pixels_tready),
    .m_axis_video_tdata(labels_tdata), .m_axis_video_tuser(labels_tuser), .m_axis_video_tlast(labels_tlast),
    .m_axis_video_tvalid(labels_tvalid), .m_axis_video_tready(labels_tready),
    .s_axi_ctrl_awvalid(1'b0), .s_axi_ctrl_wvalid(1'b0), .s_axi_ctrl_arvalid(1'b0),
    .s_axi_ctrl_bready(1'b1), .s_axi_ctrl_rready(1'b1),
    .s_axi_ctrl_awaddr(12'd0), .s_axi_ctrl_araddr(12'd0), .s_axi_ctrl_wdata(32'd0), .s_axi_ctrl_wstrb(4'd0)
  );
endmodule
