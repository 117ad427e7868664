console.error("planted complaint");
alert("planted alert");
throw new Error("planted exception");
