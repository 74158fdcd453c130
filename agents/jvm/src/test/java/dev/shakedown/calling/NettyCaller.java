package dev.shakedown.calling;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.resolver.dns.DnsAddressResolverGroup;
import io.netty.resolver.dns.SingletonDnsServerAddressStreamProvider;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;

/** Calls through Netty's own resolver, whose name server is a socket that never answers. */
final class NettyCaller extends SimpleChannelInboundHandler<ByteBuf> {
  private final CompletableFuture<String> answer = new CompletableFuture<>();

  /** The way is "native", where the system has epoll, or "nio". */
  static String call(String way, String host, int port) throws Exception {
    boolean epoll = way.equals("native") && Epoll.isAvailable();
    EventLoopGroup loop = epoll ? new EpollEventLoopGroup(1) : new NioEventLoopGroup(1);
    NettyCaller handler = new NettyCaller();
    try (DatagramSocket mute = new DatagramSocket(0, InetAddress.getByName("127.0.0.1"))) {
      new Bootstrap()
          .group(loop)
          .channel(epoll ? EpollSocketChannel.class : NioSocketChannel.class)
          .resolver(
              new DnsAddressResolverGroup(
                  epoll ? EpollDatagramChannel.class : NioDatagramChannel.class,
                  new SingletonDnsServerAddressStreamProvider(
                      (InetSocketAddress) mute.getLocalSocketAddress())))
          .handler(handler)
          .connect(host, port)
          .sync()
          .channel()
          .writeAndFlush(Unpooled.wrappedBuffer(Caller.GET));
      return handler.answer.get();
    } finally {
      loop.shutdownGracefully();
    }
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
    String text = bytes.toString(StandardCharsets.UTF_8);
    answer.complete(text.substring(text.lastIndexOf('\n') + 1));
  }
}
