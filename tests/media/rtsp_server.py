"""Serves a live test picture on loopback, and prints its port."""

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtsp", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

PICTURE = (
    "videotestsrc is-live=true pattern=solid-color foreground-color=0xff3070c0 "
    "! video/x-raw,width=160,height=96,framerate=25/1"
)
H264 = "x264enc tune=zerolatency key-int-max=10"
JPEG = "videoconvert ! video/x-raw,format=I420,colorimetry=1:4:0:0 ! jpegenc"
STREAMS = {
    "/h264": f"{PICTURE},format=I420 ! {H264} ! rtph264pay name=pay0",
    "/jpeg": f"{PICTURE},format=RGB ! {JPEG} ! rtpjpegpay name=pay0",
}

Gst.init(None)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
for path, description in STREAMS.items():
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(description)
    factory.set_protocols(GstRtsp.RTSPLowerTrans.TCP)  # So that nothing listens beyond loopback.
    server.get_mount_points().add_factory(path, factory)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
