// Preloaded into a Node server that would listen on every interface, to keep it on loopback.
const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, listening) {
	return listen.call(this, Number(port), "127.0.0.1", listening);
};
